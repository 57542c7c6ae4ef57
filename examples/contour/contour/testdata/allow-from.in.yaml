exposure:
  tls: {secretName: wildcard}
  allowFrom: [10.0.0.0/8, "2001:db8::/32"]
  annotations: {example.com/team: platform}
