resource "berth_network" "main" {
  name         = "lan"
  display_name = "The LAN"
  description  = "a, b"
  tags         = ["one", "two"]
  openstack    = { mtu = 1400 }
}

resource "berth_subnet" "main" {
  name             = "lan"
  network_id       = berth_network.main.id
  display_name     = "The subnet"
  description      = "a, b"
  tags             = ["one", "Name=two"]
  cidr             = "10.0.0.0/24"
  gateway          = "10.0.0.254"
  dns_servers      = ["192.0.2.54", "192.0.2.53"]
  allocation_pools = [{ start = "10.0.0.10", end = "10.0.0.99" }, { start = "10.0.0.110", end = "10.0.0.199" }]
  host_routes      = [{ destination = "10.7.0.0/16", next_hop = "10.0.0.7" }, { destination = "10.8.0.0/16", next_hop = "10.0.0.8" }]
  openstack        = { dhcp = false }
}

resource "berth_network" "other" {
  name      = "other"
  openstack = { port_security = false, mtu = 1300 }
}

resource "berth_subnet" "other" {
  name       = "other"
  network_id = berth_network.other.id
  cidr       = "fd00::/64"
  openstack  = { ipv6_mode = "SLAAC" }
  retain     = true
}

resource "berth_router" "main" {
  name         = "edge"
  display_name = "The router"
  description  = "a, b"
  tags         = ["one", "two"]
  gateway      = { network_name = "public" }
  subnet_ids   = [berth_subnet.main.id]
}

resource "berth_route" "main" {
  name             = "office"
  router_id        = berth_router.main.id
  destination_cidr = "10.3.4.0/24"
  next_hop         = "10.0.0.9"
}

resource "berth_security_group" "main" {
  name         = "web"
  display_name = "The group"
  description  = "a, b"
  tags         = ["one", "two"]
  egress       = [{ protocol = "UDP", port_range = 53, family = "IPv6" }]
  ingress = [
    { protocol = "TCP", port_range = "8000-8080", self = true, description = "a, b" },
    { protocol = "ICMP", icmp_type = 3, icmp_code = 4, cidr = "10.0.0.0/8" },
  ]
}

resource "berth_port" "main" {
  name                  = "vpn"
  display_name          = "The port"
  description           = "a, b"
  tags                  = ["one", "two"]
  retain                = true
  fixed_ips             = [{ subnet_id = berth_subnet.main.id, ip_address = "10.0.0.5" }, { subnet_id = berth_subnet.main.id, ip_address = "10.0.0.6" }]
  security_group_ids    = [berth_security_group.main.id]
  allowed_address_pairs = [{ ip_address = "10.5.0.0/16" }, { ip_address = "10.6.0.1", mac_address = "fa:16:3e:00:00:06" }]
  public_ip             = { description = "a, b", tags = ["one"] }
  depends_on            = [berth_router.main]

  openstack = {
    mac_address    = "fa:16:3e:00:00:05"
    admin_state_up = false
    dhcp_options   = [{ name = "domain-search", value = "a.example,b.example" }]
  }

  trunk = {
    display_name = "The trunk"
    description  = "a, b"
    tags         = ["one"]
    subports     = [{ name = "vlan-7", vlan = 7, description = "a, b", fixed_ips = [{ subnet_id = berth_subnet.other.id }] }]
  }
}

resource "berth_port" "shared" {
  name      = "shared"
  virtual   = true
  fixed_ips = [{ subnet_id = berth_subnet.main.id }]
}

resource "berth_public_ip" "main" {
  name         = "mail"
  network_name = "public"
  description  = "a, b"
  tags         = ["one", "two"]
}

resource "berth_port_pool" "main" {
  name               = "workers"
  subnet_id          = berth_subnet.main.id
  addresses          = ["10.0.0.201", "10.0.0.202"]
  security_group_ids = [berth_security_group.main.id]
  retain             = true
}

resource "berth_public_ip_pool" "main" {
  name         = "allowed"
  network_name = "public"
  size         = 2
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
  size_gib     = 20
  image_name   = "cirros"
  retain       = false
}

resource "berth_server" "main" {
  name            = "web"
  display_name    = "The server"
  description     = "a, b"
  tags            = ["one", "two"]
  metadata        = { role = "a, b" }
  image_name      = "cirros"
  flavor_name     = "m1.tiny"
  zone            = "nova"
  generation      = 3
  user_data       = "#cloud-config\n"
  key_pair_id     = berth_key_pair.main.id
  server_group_id = berth_server_group.main.id
  power_state     = "Stopped"
  openstack       = { config_drive = true }
  root_volume     = { size_gib = 2 }
  volumes         = [{ volume_id = berth_volume.main.id }]
  data_volumes    = [{ name = "logs", size_gib = 1, display_name = "The logs", description = "a, b", retain = false }]
  depends_on      = [berth_router.main]

  ports = [
    { name = "front", fixed_ips = [{ subnet_id = berth_subnet.main.id }], description = "a, b", public_ip = {} },
    { name = "back", fixed_ips = [{ subnet_id = berth_subnet.other.id }], primary = true, retain = true },
  ]
}

resource "berth_server_set" "main" {
  name      = "app"
  replicas  = 2
  instances = { 1 = { flavor_name = "m1.small" } }

  template = {
    image_name   = "cirros"
    flavor_name  = "m1.tiny"
    description  = "a, b"
    ports        = [{ name = "eth0", fixed_ips = [{ subnet_id = berth_subnet.main.id }] }]
    data_volumes = [{ name = "logs", size_gib = 1, description = "a, b" }]
  }
}

resource "berth_load_balancer" "main" {
  name         = "web"
  display_name = "The balancer"
  description  = "a, b"
  tags         = ["one", "two"]
  subnet_ids   = [berth_subnet.main.id]
  address      = "10.0.0.4"
  public_ip    = {}
  depends_on   = [berth_router.main]

  listeners = [{
    name                = "secure"
    port                = 443
    protocol            = "HTTP"
    certificate         = "one"
    insert_headers      = ["X-Forwarded-For", "X-Forwarded-Port"]
    allowed_cidrs       = ["10.0.0.0/8", "192.0.2.0/24"]
    connection_limit    = 9
    connect_timeout     = "7s"
    idle_timeout        = "70s"
    algorithm           = "LeastConnections"
    session_persistence = "ClientIP"
    health_check        = { protocol = "HTTP", path = "/up", port = 81, interval = "20s", timeout = "4s", healthy_threshold = 4, unhealthy_threshold = 5 }
    members             = [{ address = "10.0.0.21", target_port = 8080, weight = 5, backup = true }, { address = "10.0.0.22", disabled = true }]
    }, {
    name           = "plain"
    port           = 25
    proxy_protocol = "V2"
  }]
}
