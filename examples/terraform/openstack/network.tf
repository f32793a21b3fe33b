resource "berth_network" "main" {
  name = "lan"
}
