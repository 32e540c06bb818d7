# For those who run Dagster themselves. FIRSTIN_MATTER names the matter's folder: see docs/dagster.md.
load_from:
  - python_module:
      module_name: firstin.pipelines.definitions
      attribute: defs
      location_name: firstin
