resource "berth_router" "main" {
  name       = "edge"
  gateway    = { network_name = "public" }
  subnet_ids = [berth_subnet.main.id]
}
