resource "berth_network" "main" {
  name             = "vpc"
  display_name     = "The VPC"
  description      = "a, b"
  tags             = ["one=a, b", "two=2"]
  aws              = { cidrs = ["10.0.0.0/16", "10.1.0.0/16"], dns_hostnames = true }
  internet_gateway = {}
}

resource "berth_subnet" "main" {
  name         = "public"
  network_id   = berth_network.main.id
  display_name = "The subnet"
  description  = "a, b"
  tags         = ["one=a, b", "two=2"]
  cidr         = "10.0.0.0/24"
  zone         = "eu-west-1a"
}

resource "berth_subnet" "other" {
  name       = "private"
  network_id = berth_network.main.id
  cidr       = "10.1.0.0/24"
  zone       = "eu-west-1b"
  aws        = { map_public_ip_on_launch = true }
  retain     = true
}

resource "berth_router" "main" {
  name         = "public"
  display_name = "The router"
  description  = "a, b"
  tags         = ["one=a, b"]
  gateway      = {}
  subnet_ids   = [berth_subnet.main.id]
}

resource "berth_router" "other" {
  name       = "private"
  gateway    = { nat = { subnet_id = berth_subnet.main.id, public_ip = { description = "a, b" } } }
  subnet_ids = [berth_subnet.other.id]
  depends_on = [berth_router.main]
}

resource "berth_route" "main" {
  name             = "office"
  router_id        = berth_router.main.id
  destination_cidr = "10.3.4.0/24"
  next_hop_port_id = berth_port.main.id
}

resource "berth_security_group" "main" {
  name        = "web"
  network_id  = berth_network.main.id
  description = "a, b"
  tags        = ["one=a, b"]
  egress      = [{ protocol = "UDP", port_range = 53, cidr = "10.0.0.0/8" }]
  ingress = [
    { protocol = "TCP", port_range = "8000-8080", self = true, description = "a, b" },
    { protocol = "ICMP", icmp_type = 3, icmp_code = 4, cidr = "10.0.0.0/8" },
  ]
}

resource "berth_port" "main" {
  name               = "vpn"
  display_name       = "The port"
  description        = "a, b"
  tags               = ["one=a, b"]
  retain             = true
  fixed_ips          = [{ subnet_id = berth_subnet.main.id, ip_address = "10.0.0.206" }, { subnet_id = berth_subnet.main.id, ip_address = "10.0.0.205" }]
  security_group_ids = [berth_security_group.main.id]
  aws                = { source_dest_check = false }
  public_ip          = { description = "a, b", tags = ["one=1"] }
}

resource "berth_public_ip" "main" {
  name        = "spare"
  description = "a, b"
  tags        = ["one=a, b"]
}

resource "berth_port_pool" "main" {
  name               = "workers"
  subnet_id          = berth_subnet.main.id
  addresses          = ["10.0.0.201", "10.0.0.202"]
  security_group_ids = [berth_security_group.main.id]
  retain             = true
}

resource "berth_public_ip_pool" "main" {
  name = "own"
  size = 1
  aws  = { public_ipv4_pool_id = "ipv4pool-ec2-0123456789abcdef0" }
}

resource "berth_key_pair" "main" {
  name       = "admin"
  public_key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMdgNihq4EXi8zoKQ1bhRbj26Eg0Qk5Ee47Ms5g6QNgJ"
}

resource "berth_server_group" "main" {
  name   = "apart"
  policy = "SoftAntiAffinity"
}

resource "berth_volume" "main" {
  name         = "data"
  display_name = "The volume"
  description  = "a, b"
  tags         = ["one=a, b"]
  size_gib     = 20
  type         = "gp3"
  zone         = "eu-west-1a"
  encrypted    = true
  aws          = { iops = 4000, throughput = 200 }
  retain       = false
}

resource "berth_server" "main" {
  name            = "web"
  display_name    = "The server"
  description     = "a, b"
  tags            = ["one=a, b"]
  metadata        = { role = "a, b" }
  image_id        = "ami-0123456789abcdef0"
  flavor_name     = "t3.micro"
  zone            = "eu-west-1a"
  generation      = 3
  user_data       = "#cloud-config\n"
  key_pair_id     = berth_key_pair.main.id
  server_group_id = berth_server_group.main.id
  power_state     = "Stopped"
  aws             = { require_imdsv2 = false, metadata_hop_limit = 3, root_volume = { iops = 4000, throughput = 200 } }
  root_volume     = { size_gib = 20, type = "gp3", retain = true }
  volumes         = [{ volume_id = berth_volume.main.id, device = "/dev/sdf" }]

  data_volumes = [{
    name         = "logs"
    size_gib     = 10
    device       = "/dev/sdg"
    display_name = "The logs"
    description  = "a, b"
    tags         = ["one=1"]
    type         = "io2"
    aws          = { iops = 200 }
    retain       = false
  }]

  ports = [
    { name = "front", fixed_ips = [{ subnet_id = berth_subnet.main.id }], description = "a, b" },
    { name = "back", fixed_ips = [{ subnet_id = berth_subnet.main.id }], aws = { source_dest_check = false } },
  ]
}

resource "berth_server_set" "main" {
  name      = "app"
  replicas  = 2
  instances = { 1 = { flavor_name = "t3.small" } }

  template = {
    image_id     = "ami-0123456789abcdef0"
    flavor_name  = "t3.micro"
    description  = "a, b"
    ports        = [{ name = "eth0", fixed_ips = [{ subnet_id = berth_subnet.main.id }] }]
    data_volumes = [{ name = "logs", size_gib = 1, device = "/dev/sdf", description = "a, b" }]
  }
}

resource "berth_load_balancer" "main" {
  name        = "web"
  description = "a b"
  tags        = ["one=a b"]
  subnet_ids  = [berth_subnet.main.id, berth_subnet.other.id]
  aws         = { cross_zone = true, deregistration_delay = "1s" }

  listeners = [{
    name                = "web"
    port                = 80
    allowed_cidrs       = ["10.0.0.0/8", "192.0.2.0/24"]
    session_persistence = "ClientIP"
    proxy_protocol      = "V2"
    aws                 = { preserve_client_ip = true }
    health_check        = { protocol = "HTTP", path = "/up", port = 81, interval = "20s", timeout = "4s", healthy_threshold = 4, unhealthy_threshold = 5 }
    members             = [{ address = "10.0.0.21", target_port = 8080 }, { address = "10.0.0.22" }]
    }, {
    name     = "names"
    port     = 53
    protocol = "UDP"
  }]
}
