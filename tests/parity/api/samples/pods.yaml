apiVersion: v1
kind: Pod
metadata: {name: containers}
spec:
  containers:
    - name: app
      image: example.com/app:1
      imagePullPolicy: Always
      command: [run]
      workingDir: /srv
      terminationMessagePolicy: FallbackToLogsOnError
      ports:
        - {name: http, containerPort: 80, hostPort: 8080, hostIP: 192.0.2.1, protocol: TCP}
        - {name: dns, containerPort: 53, protocol: UDP}
      resources:
        requests: {cpu: 500m, memory: 64Mi, example.com/gpu: "1", hugepages-2Mi: 4Mi}
        limits: {cpu: "1", memory: 128Mi, example.com/gpu: "1", hugepages-2Mi: 4Mi}
      resizePolicy: [{resourceName: cpu, restartPolicy: NotRequired}, {resourceName: memory, restartPolicy: RestartContainer}]
    - {name: helper, image: helper, stdin: true}
  initContainers:
    - {name: setup, image: setup:latest}
    - name: sidecar
      image: sidecar@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef
      restartPolicy: Always
      startupProbe: {exec: {command: [check]}}
  restartPolicy: OnFailure
  activeDeadlineSeconds: 600
  terminationGracePeriodSeconds: 10
  imagePullSecrets: [{name: registry}]
  readinessGates: [{conditionType: example.com/ready}]
  serviceAccountName: robot
status:
  phase: Running
  hostIP: 192.0.2.1
  hostIPs: [{ip: 192.0.2.1}]
  podIP: 198.51.100.7
  podIPs: [{ip: 198.51.100.7}, {ip: "2001:db8::7"}]
  nominatedNodeName: other
  observedGeneration: 1
  startTime: "2020-01-01T00:00:00Z"
  conditions: [{type: Initialized, status: "True"}, {type: example.com/ready, status: "True", observedGeneration: 1}]
  initContainerStatuses:
    - {name: setup, ready: true, restartCount: 0, state: {terminated: {exitCode: 0}}}
    - {name: sidecar, ready: true, started: true, restartCount: 1, state: {running: {}}}
  containerStatuses:
    - {name: app, ready: true, restartCount: 2, state: {running: {}}, lastState: {terminated: {exitCode: 1, finishedAt: "2020-01-02T00:00:00Z"}}}
    - {name: helper, ready: false, restartCount: 0, state: {waiting: {reason: CrashLoopBackOff}}}
---
apiVersion: v1
kind: Pod
metadata: {name: probes}
spec:
  containers:
    - name: app
      image: app
      livenessProbe:
        httpGet: {path: /live, port: 80, scheme: HTTPS, httpHeaders: [{name: X-Probe, value: live}]}
        initialDelaySeconds: 3
        timeoutSeconds: 2
        periodSeconds: 5
        successThreshold: 1
        failureThreshold: 4
        terminationGracePeriodSeconds: 5
      readinessProbe: {tcpSocket: {port: http}, successThreshold: 2}
      startupProbe: {grpc: {port: 9000}}
      lifecycle: {postStart: {exec: {command: [hello]}}, preStop: {sleep: {seconds: 5}}}
---
apiVersion: v1
kind: Pod
metadata: {name: environment}
spec:
  containers:
    - name: app
      image: app
      env:
        - {name: PLAIN, value: text}
        - {name: POD, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: metadata.name}}}
        - {name: LABEL, valueFrom: {fieldRef: {fieldPath: "metadata.labels['app']"}}}
        - {name: CPU, valueFrom: {resourceFieldRef: {resource: limits.cpu, divisor: 1m}}}
        - {name: SETTING, valueFrom: {configMapKeyRef: {name: settings, key: a}}}
        - {name: PASSWORD, valueFrom: {secretKeyRef: {name: login, key: password, optional: true}}}
      envFrom: [{prefix: APP_, configMapRef: {name: settings}}, {secretRef: {name: login}}]
---
apiVersion: v1
kind: Pod
metadata: {name: placement, labels: {app: web}}
spec:
  containers: [{name: app, image: app}]
  schedulerName: mine
  schedulingGates: [{name: example.com/wait}, {name: second}]
  nodeSelector: {disk: ssd}
  tolerations:
    - {key: dedicated, operator: Equal, value: web, effect: NoSchedule}
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 10}
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
          - matchExpressions: [{key: zone, operator: In, values: [a]}, {key: cores, operator: Gt, values: ["2"]}]
            matchFields: [{key: metadata.name, operator: NotIn, values: [old]}]
      preferredDuringSchedulingIgnoredDuringExecution:
        - {weight: 5, preference: {matchExpressions: [{key: fast, operator: Exists}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, namespaces: [default], matchLabelKeys: [app], labelSelector: {matchLabels: {tier: cache}}}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
        - weight: 100
          podAffinityTerm:
            topologyKey: kubernetes.io/hostname
            mismatchLabelKeys: [app]
            namespaceSelector: {matchLabels: {team: a}}
            labelSelector: {matchExpressions: [{key: tier, operator: NotIn, values: [db]}]}
  topologySpreadConstraints:
    - maxSkew: 1
      minDomains: 2
      topologyKey: zone
      whenUnsatisfiable: DoNotSchedule
      nodeAffinityPolicy: Honor
      nodeTaintsPolicy: Ignore
      matchLabelKeys: [app]
      labelSelector: {matchLabels: {tier: web}}
---
apiVersion: v1
kind: Pod
metadata: {name: network}
spec:
  containers: [{name: app, image: app, ports: [{containerPort: 80, hostPort: 80}]}]
  nodeName: node-1
  hostNetwork: true
  hostname: web
  subdomain: site
  dnsPolicy: None
  dnsConfig: {nameservers: [192.0.2.53], searches: [example.com], options: [{name: ndots, value: "2"}]}
  hostAliases: [{ip: 192.0.2.9, hostnames: [db.example.com]}]
  enableServiceLinks: false
---
apiVersion: v1
kind: Pod
metadata: {name: security}
spec:
  os: {name: linux}
  hostUsers: false
  shareProcessNamespace: true
  securityContext:
    runAsUser: 1000
    runAsGroup: 1000
    fsGroup: 2000
    fsGroupChangePolicy: OnRootMismatch
    supplementalGroups: [3000]
    supplementalGroupsPolicy: Strict
    seLinuxChangePolicy: Recursive
    sysctls: [{name: net.core.somaxconn, value: "1024"}]
    seccompProfile: {type: Localhost, localhostProfile: profiles/app.json}
    appArmorProfile: {type: RuntimeDefault}
  containers:
    - name: app
      image: app
      securityContext:
        runAsUser: 1001
        privileged: false
        allowPrivilegeEscalation: false
        procMount: Unmasked
        capabilities: {add: [NET_ADMIN], drop: [ALL]}
        seccompProfile: {type: RuntimeDefault}
        appArmorProfile: {type: Localhost, localhostProfile: app}
---
apiVersion: v1
kind: Pod
metadata: {name: pod-resources}
spec:
  resources: {requests: {cpu: "1", memory: 1Gi}, limits: {cpu: "2", memory: 2Gi}}
  resourceClaims: [{name: gpu, resourceClaimName: shared}, {name: own, resourceClaimTemplateName: fresh}]
  containers:
    - {name: app, image: app, resources: {requests: {cpu: 500m}, limits: {memory: 1Gi}, claims: [{name: gpu, request: first}]}}
---
apiVersion: v1
kind: Pod
metadata: {name: files}
spec:
  serviceAccountName: robot
  containers:
    - name: app
      image: app
      volumeMounts:
        - {name: scratch, mountPath: /tmp, subPath: work, mountPropagation: HostToContainer}
        - {name: settings, mountPath: /etc/app, readOnly: true, recursiveReadOnly: IfPossible, subPathExpr: $(POD)}
      volumeDevices: [{name: data, devicePath: /dev/data}]
  volumes:
    - {name: scratch, emptyDir: {medium: Memory, sizeLimit: 1Gi}}
    - {name: host, hostPath: {path: /var/log, type: Directory}}
    - {name: data, persistentVolumeClaim: {claimName: data}}
    - {name: settings, configMap: {name: settings, defaultMode: 256, items: [{key: a, path: a.txt, mode: 256}]}}
    - {name: login, secret: {secretName: login, items: [{key: password, path: password}]}}
    - name: facts
      downwardAPI:
        items:
          - {path: labels, fieldRef: {fieldPath: metadata.labels}}
          - {path: memory, resourceFieldRef: {containerName: app, resource: limits.memory, divisor: 1Mi}}
    - name: all
      projected:
        sources:
          - serviceAccountToken: {path: token, audience: api, expirationSeconds: 600}
          - configMap: {name: settings, items: [{key: a, path: a}]}
          - secret: {name: login}
          - downwardAPI: {items: [{path: name, fieldRef: {fieldPath: metadata.name}}]}
    - name: own
      ephemeral:
        volumeClaimTemplate:
          metadata: {labels: {a: b}}
          spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: v1
kind: Pod
metadata: {name: disks}
spec:
  containers: [{name: app, image: app}]
  volumes:
    - {name: csi, csi: {driver: disk.example.com, nodePublishSecretRef: {name: login}}}
    - {name: nfs, nfs: {server: files.example.com, path: /export}}
    - {name: gce, gcePersistentDisk: {pdName: disk, partition: 1}}
    - {name: ebs, awsElasticBlockStore: {volumeID: vol-1, partition: 1}}
    - {name: iscsi, iscsi: {targetPortal: "192.0.2.5:3260", iqn: "iqn.2001-04.com.example:disk", lun: 1}}
    - {name: rbd, rbd: {monitors: ["192.0.2.6:6789"], image: disk}}
    - {name: fc, fc: {targetWWNs: [500a0982991b8dc5], lun: 2}}
    - {name: azure, azureDisk: {diskName: disk, diskURI: "https://example.com/disk.vhd", kind: Shared, cachingMode: None}}
    - {name: share, azureFile: {secretName: login, shareName: share}}
    - {name: git, gitRepo: {repository: "https://example.com/repo", directory: src}}
    - {name: flex, flexVolume: {driver: example/flex, options: {size: large}}}
    - {name: cinder, cinder: {volumeID: disk}}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: plain}
template:
  metadata: {labels: {app: web}, annotations: {note: text}}
  spec: {containers: [{name: app, image: app, resources: {limits: {cpu: "1"}}}]}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: high}
value: 1000
preemptionPolicy: Never
globalDefault: false
description: Urgent work
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: sandboxed}
handler: sandbox
overhead: {podFixed: {cpu: 250m, memory: 120Mi}}
scheduling: {nodeSelector: {sandbox: "true"}, tolerations: [{key: sandbox, operator: Exists}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: bounds, namespace: kube-public}
spec:
  limits:
    - {type: Container, min: {cpu: 100m}, max: {cpu: "2"}, default: {cpu: "1"}, defaultRequest: {cpu: 500m}, maxLimitRequestRatio: {cpu: "4"}}
    - {type: Pod, max: {memory: 4Gi}}
    - {type: PersistentVolumeClaim, min: {storage: 1Gi}}
