"""Tables in and out: loading, audits, splits and builders."""
