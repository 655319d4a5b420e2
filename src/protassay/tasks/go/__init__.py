"""Gene Ontology term prediction."""
