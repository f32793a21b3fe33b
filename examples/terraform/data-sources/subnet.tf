data "berth_subnet" "provider" {
  network_id = data.berth_network.provider.id
}
