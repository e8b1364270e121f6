"""Who owns which field: `managedFields`, and server-side apply. As `k8s.io/apimachinery/pkg/util/managedfields`."""
