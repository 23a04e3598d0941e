# See docs/guides/deploying.md. One of these leads, and both serve the dashboard. Repairs need their browser.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: skillkeeper-serve
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: skillkeeper
      app.kubernetes.io/component: serve
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 20
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      volumes:
        - {name: scratch, emptyDir: {}}
      initContainers:
        - name: clone
          image: &image skillkeeper:0.2.0
          command: [sh, -c, 'test -d /tmp/workspace || git clone --quiet "$WORKSPACE_URL" /tmp/workspace']
          envFrom: &secrets
            - secretRef: {name: skillkeeper}
          volumeMounts: &mounts
            - {name: scratch, mountPath: /tmp}
          securityContext: &confined
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
      containers:
        - name: serve
          image: *image
          args: [-C, /tmp/workspace, --json, serve, --no-worker, --listen, "0.0.0.0:7420"]
          env:
            - {name: HOME, value: /tmp}
          envFrom: *secrets
          volumeMounts: *mounts
          securityContext: *confined
          ports:
            - {name: http, containerPort: 7420}
          readinessProbe: &health
            httpGet: {path: /healthz, port: http}
            failureThreshold: 6
          livenessProbe: *health
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: skillkeeper
spec:
  selector:
    app.kubernetes.io/name: skillkeeper
    app.kubernetes.io/component: serve
  ports:
    - {name: http, port: 80, targetPort: http}
