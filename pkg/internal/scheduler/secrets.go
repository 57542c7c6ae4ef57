package scheduler

import (
	"path"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

// ServerSecret names the Secret with the scheduler's certificate. No LocalName
// has a dot, so the name is free whatever the other clusters are called. It
// leaves out the namespace, which a manifest need not state.
func ServerSecret(c exposure.Cluster) string {
	return c.Name + ".scheduler-tls"
}

// ClientSecret names the Secret with the certificate for remote clients.
func ClientSecret(c exposure.Cluster) string {
	return c.Name + ".client-tls"
}

// tlsFile is one of the files that a TLS listener needs.
type tlsFile struct {
	// key is its name in the Secret. The rest are ways to tell Dask its path.
	key, flag, variable string
}

func tlsFiles() [3]tlsFile {
	return [...]tlsFile{
		{"ca.crt", "--tls-ca-file", "DASK_DISTRIBUTED__COMM__TLS__CA_FILE"},
		{corev1.TLSCertKey, "--tls-cert", "DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__CERT"},
		{corev1.TLSPrivateKeyKey, "--tls-key", "DASK_DISTRIBUTED__COMM__TLS__SCHEDULER__KEY"},
	}
}

// tlsSecret returns the one Secret that holds all of the scheduler's TLS files, or "".
func (l launch) tlsSecret(volumes []corev1.Volume) string {
	var common string
	for _, file := range tlsFiles() {
		secret, key := mountedFrom(l.container, volumes, l.tlsPath(file))
		if key != file.key || (common != "" && secret != common) {
			return ""
		}
		common = secret
	}
	return common
}

// mountedFrom returns the Secret and the key that container sees as file.
func mountedFrom(container *corev1.Container, volumes []corev1.Volume, file string) (secret, key string) {
	if !path.IsAbs(file) || !readable(file) {
		return "", ""
	}
	// The deepest mount hides the others.
	var mount corev1.VolumeMount
	within, depth := "", -1
	for _, candidate := range container.VolumeMounts {
		root := path.Clean(candidate.MountPath)
		if rest, under := strings.CutPrefix(path.Clean(file)+"/", root+"/"); under && len(root) > depth {
			mount, within, depth = candidate, path.Join(candidate.SubPath, rest), len(root)
		}
	}
	for _, volume := range volumes {
		if depth >= 0 && volume.Name == mount.Name && volume.Secret != nil && mount.SubPathExpr == "" {
			return volume.Secret.SecretName, keyAt(volume.Secret.Items, within)
		}
	}
	return "", ""
}

func keyAt(items []corev1.KeyToPath, file string) (key string) {
	if len(items) == 0 {
		return file
	}
	for _, item := range items {
		if path.Clean(item.Path) == file {
			key = item.Key
		}
	}
	return key
}
