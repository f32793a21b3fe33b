data "berth_security_group" "default" {
  name = "default"
}
