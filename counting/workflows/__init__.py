"""Jobs made of many counts, and deploying."""
