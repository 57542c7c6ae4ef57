# One object, and none of Traefik's CRDs.
facts: {served: [ingresses.networking.k8s.io]}
