data "berth_image" "cirros" {
  name = "cirros"
}
