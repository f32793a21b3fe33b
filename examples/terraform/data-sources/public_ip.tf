data "berth_public_ip" "mail" {
  address = "203.0.113.10"
}
