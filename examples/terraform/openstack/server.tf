resource "berth_server" "main" {
  name        = "web"
  image_name  = "cirros"
  flavor_name = "m1.tiny"
  user_data   = "#cloud-config\n"

  # Each item makes a port that goes with the server. With port_id it takes a berth_port, which stays.
  ports = [{
    name               = "eth0"
    display_name       = "eth0"
    network_id         = berth_network.main.id
    security_group_ids = [berth_security_group.main.id]
    public_ip          = {}
  }]
}
