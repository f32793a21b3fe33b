resource "berth_subnet" "main" {
  name        = "lan"
  network_id  = berth_network.main.id
  cidr        = "10.0.0.0/24"
  dns_servers = ["192.0.2.53"]
}
