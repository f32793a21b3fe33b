resource "berth_volume" "main" {
  name     = "data"
  size_gib = 20
  retain   = false
}
