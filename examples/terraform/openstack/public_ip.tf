resource "berth_public_ip" "main" {
  name         = "mail"
  network_name = "public"
}

resource "berth_port" "mail" {
  name       = "mail"
  network_id = berth_network.main.id
  public_ip  = { public_ip_id = berth_public_ip.main.id }
}
