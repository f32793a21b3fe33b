resource "berth_port_pool" "main" {
  name      = "workers"
  subnet_id = berth_subnet.main.id
  size      = 2
}

resource "berth_server" "worker" {
  name        = "worker"
  image_name  = "cirros"
  flavor_name = "m1.tiny"
  ports       = [{ name = "eth0", pool = berth_port_pool.main.handle }]
}
