resource "berth_load_balancer" "main" {
  name       = "web"
  subnet_ids = [berth_subnet.main.id]

  listeners = [{
    name         = "tcp-80"
    port         = 80
    health_check = { interval = "20s" }
    members      = [{ server_id = berth_server.main.id }]
  }]
}
