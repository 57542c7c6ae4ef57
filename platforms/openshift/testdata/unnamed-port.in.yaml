# The router takes the pod's port, not the Service's.
exposure:
  dashboard: {port: {name: "", number: 80, target: "8787"}}
