resource "berth_public_ip_pool" "main" {
  name         = "allowed"
  network_name = "public"
  size         = 2
}

resource "berth_port" "relay" {
  name       = "relay"
  network_id = berth_network.main.id
  public_ip  = { pool = berth_public_ip_pool.main.handle }
}
