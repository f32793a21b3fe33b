data "berth_port" "vpn" {
  name = "shop-vpn"
}
