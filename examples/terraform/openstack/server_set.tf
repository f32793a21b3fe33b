resource "berth_server_set" "main" {
  name     = "app"
  replicas = 2
  update   = { max_unavailable = 1, min_ready_seconds = 30 }

  template = {
    image_name  = "cirros"
    flavor_name = "m1.tiny"
    ports       = [{ name = "eth0", network_id = berth_network.main.id }]

    # Each server has its own, which its successors get.
    data_volumes = [{ name = "logs", size_gib = 1, retain = false }]
  }

  # The first server is larger than the others.
  instances = { 0 = { flavor_name = "m1.small" } }
}
