dependencies {
  paths = [run_cmd("which-unit")]
}
