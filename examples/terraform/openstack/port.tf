# It waits until its network has a subnet.
resource "berth_port" "main" {
  name               = "vpn"
  network_id         = berth_network.main.id
  security_group_ids = [berth_security_group.main.id]
}
