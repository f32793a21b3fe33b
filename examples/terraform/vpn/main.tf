resource "berth_network" "lan" {
  name = "lan"
}

resource "berth_subnet" "lan" {
  name       = "lan"
  network_id = berth_network.lan.id
  cidr       = "10.1.2.0/24"
}

# The port names only its network. It waits for the subnet, with no depends_on.
resource "berth_port" "vpn" {
  name       = "vpn"
  network_id = berth_network.lan.id
}

resource "berth_server" "vpn" {
  name        = "vpn"
  image_name  = "cirros"
  flavor_name = "m1.tiny"
  ports       = [{ name = "lan", port_id = berth_port.vpn.id }]
}

resource "berth_router" "edge" {
  name       = "edge"
  subnet_ids = [berth_subnet.lan.id]
}

resource "berth_route" "office" {
  name             = "office"
  router_id        = berth_router.edge.id
  destination_cidr = "10.3.4.0/24"
  next_hop         = berth_port.vpn.all_fixed_ips[0]
}
