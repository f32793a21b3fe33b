resource "berth_network" "main" {
  name             = "vpc"
  aws              = { cidrs = ["10.0.0.0/16"] }
  internet_gateway = {}
}

resource "berth_subnet" "main" {
  name       = "public"
  network_id = berth_network.main.id
  cidr       = "10.0.0.0/24"
  zone       = "eu-west-1a"
}

resource "berth_router" "main" {
  name       = "public"
  gateway    = {}
  subnet_ids = [berth_subnet.main.id]
}

resource "berth_security_group" "main" {
  name       = "web"
  network_id = berth_network.main.id
  ingress    = [{ protocol = "TCP", port_range = 80, cidr = "0.0.0.0/0" }]
}

resource "berth_port" "main" {
  name       = "vpn"
  network_id = berth_network.main.id
  aws        = { source_dest_check = false }
}

resource "berth_route" "main" {
  name             = "office"
  router_id        = berth_router.main.id
  destination_cidr = "10.3.4.0/24"
  next_hop         = berth_port.main.all_fixed_ips[0]
}

# Addresses come from the account's own range, never from Amazon's.
resource "berth_public_ip_pool" "main" {
  name = "own"
  size = 2
  aws  = { public_ipv4_pool_id = "ipv4pool-ec2-0123456789abcdef0" }
}

resource "berth_public_ip" "main" {
  name = "spare"
}

resource "berth_port_pool" "main" {
  name      = "workers"
  subnet_id = berth_subnet.main.id
  size      = 2
}

resource "berth_key_pair" "main" {
  name       = "admin"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMdgNihq4EXi8zoKQ1bhRbj26Eg0Qk5Ee47Ms5g6QNgJ"
}

resource "berth_server_group" "main" {
  name   = "apart"
  policy = "AntiAffinity"
}

resource "berth_server" "main" {
  name        = "web"
  image_id    = "ami-0123456789abcdef0"
  flavor_name = "t3.micro"

  ports = [{
    name               = "eth0"
    fixed_ips          = [{ subnet_id = berth_subnet.main.id }]
    security_group_ids = [berth_security_group.main.id]
  }]
}

resource "berth_server" "worker" {
  name        = "worker"
  image_id    = "ami-0123456789abcdef0"
  flavor_name = "t3.micro"

  ports = [{
    name      = "eth0"
    pool      = berth_port_pool.main.handle
    public_ip = { pool = berth_public_ip_pool.main.handle }
  }]
}

resource "berth_load_balancer" "main" {
  name       = "web"
  subnet_ids = [berth_subnet.main.id]
  listeners  = [{ name = "tcp-80", port = 80, members = [{ server_id = berth_server.main.id }] }]
}

resource "berth_server_set" "main" {
  name     = "app"
  replicas = 2

  template = {
    image_id    = "ami-0123456789abcdef0"
    flavor_name = "t3.micro"
    ports       = [{ name = "eth0", fixed_ips = [{ subnet_id = berth_subnet.main.id }] }]
  }
}

resource "berth_volume" "main" {
  name     = "data"
  size_gib = 20
  zone     = "eu-west-1a"
  retain   = false
}
