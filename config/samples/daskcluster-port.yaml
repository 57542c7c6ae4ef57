# A cluster whose dashboard port has none of the usual names.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: legacy
  annotations:
    ingress.dask.org/enabled: "true"
    ingress.dask.org/dashboard-port: web
spec:
  scheduler:
    spec:
      containers:
        - name: scheduler
          image: ghcr.io/dask/dask:latest
          args: [dask-scheduler, --dashboard-address, ":8080"]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
            - {name: web, containerPort: 8080, protocol: TCP}
          readinessProbe:
            httpGet: {path: /health, port: web}
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: legacy
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
        - {name: web, port: 8080, targetPort: web, protocol: TCP}
  worker:
    replicas: 2
    spec:
      containers:
        - name: worker
          image: ghcr.io/dask/dask:latest
          args: [dask-worker, --name, $(DASK_WORKER_NAME)]
