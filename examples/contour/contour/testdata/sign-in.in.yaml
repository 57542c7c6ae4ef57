exposure: {auth: {mode: forward}}
