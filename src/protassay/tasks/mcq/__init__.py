"""Four-choice questions: which InterPro entry does a fragment belong to?"""
