"""Files and mistakes as people make them: tables, TOML, output paths and the error that explains."""
