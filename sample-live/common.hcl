locals {
  project = "shop"
  domain  = "shop.example"

  # The modules sleep in place of calling a cloud. 0 is no sleep; the captures were made at 1.
  pace = tonumber(get_env("SAMPLE_PACE", "0"))
}
