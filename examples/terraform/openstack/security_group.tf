resource "berth_security_group" "main" {
  name = "web"
  ingress = [
    { protocol = "TCP", port_range = 80, cidr = "0.0.0.0/0" },
    { protocol = "TCP", port_range = "8000-8080", self = true },
  ]
}
