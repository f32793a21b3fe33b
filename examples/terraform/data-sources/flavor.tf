data "berth_flavor" "tiny" {
  name = "m1.tiny"
}
