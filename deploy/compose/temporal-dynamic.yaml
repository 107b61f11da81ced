# Temporal's dynamic configuration. rollcall needs none, and the server needs the file.
{}
