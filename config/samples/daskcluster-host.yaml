# A cluster with a host of its own choosing.
# By default the host must end in -<namespace>.<domain>.
apiVersion: kubernetes.dask.org/v1
kind: DaskCluster
metadata:
  name: reports
  annotations:
    ingress.dask.org/enabled: "true"
    # If the admin has made such a profile:
    # ingress.dask.org/profile: internal
    ingress.dask.org/host: weekly-default.dask.example.com
spec:
  scheduler:
    spec:
      containers:
        - name: scheduler
          image: ghcr.io/dask/dask:latest
          args: [dask-scheduler]
          ports:
            - {name: tcp-comm, containerPort: 8786, protocol: TCP}
            - {name: http-dashboard, containerPort: 8787, protocol: TCP}
          readinessProbe:
            httpGet: {path: /health, port: http-dashboard}
    service:
      type: ClusterIP
      selector:
        dask.org/cluster-name: reports
        dask.org/component: scheduler
      ports:
        - {name: tcp-comm, port: 8786, targetPort: tcp-comm, protocol: TCP}
        - {name: http-dashboard, port: 8787, targetPort: http-dashboard, protocol: TCP}
  worker:
    replicas: 2
    spec:
      containers:
        - name: worker
          image: ghcr.io/dask/dask:latest
          args: [dask-worker, --name, $(DASK_WORKER_NAME)]
