"""The run history: tables, migrations, queries and bundles."""
