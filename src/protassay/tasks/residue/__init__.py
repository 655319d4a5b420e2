"""Which residues of a protein belong to a site, motif or domain?"""
