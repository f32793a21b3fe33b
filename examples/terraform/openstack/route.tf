resource "berth_route" "main" {
  name             = "office"
  router_id        = berth_router.main.id
  destination_cidr = "10.3.4.0/24"
  next_hop         = berth_port.main.all_fixed_ips[0]
}
