apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {plural: widgets, singular: widget, kind: Widget, listKind: Widgets, shortNames: [wd], categories: [toys]}
  conversion: {strategy: None}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size, labelSelectorPath: .status.selector}
      additionalPrinterColumns: [{name: Size, type: integer, format: int32, jsonPath: .spec.size, priority: 1}]
      selectableFields: [{jsonPath: .spec.colour}]
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 20}}}
            spec:
              type: object
              required: [size]
              oneOf: [{required: [colour]}, {properties: {size: {minimum: 3}}}]
              properties:
                size: {type: integer, minimum: 1, default: 2}
                colour: {type: string, pattern: "^[a-z]+$", enum: [red, blue], default: red}
                port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                labels: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items: {type: object, required: [name], properties: {name: {type: string}}}
    - {name: v1beta1, served: false, storage: false, deprecated: true, deprecationWarning: Move on, schema: {openAPIV3Schema: {type: object}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gadgets.toys.k8s.io, annotations: {api-approved.kubernetes.io: "https://example.com/approval"}}
spec:
  group: toys.k8s.io
  scope: Cluster
  names: {plural: gadgets, kind: Gadget}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            size: {type: integer}
          x-kubernetes-validations:
            - {rule: self.size > 0, message: too small, messageExpression: "'too small'", reason: FieldValueForbidden, fieldPath: .size}
            - {rule: "!oldSelf.hasValue() || self.size >= oldSelf.value().size", optionalOldSelf: true}
