package scheduler

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

const (
	tlsVolume    = "dask-ingress-tls"
	tlsDirectory = "/etc/dask-ingress/tls"
)

// Prepare returns a DaskCluster or DaskJob with what remote clients need: a TLS
// listener beside the plain one, its files, its ports, and the annotations.
// It keeps everything else, and changes nothing in its own output.
func Prepare(manifest json.RawMessage) (json.RawMessage, error) {
	d, err := newDraft(manifest)
	if err != nil {
		return nil, err
	}
	for _, step := range []func() error{d.addListener, d.addFiles, d.addPorts, d.annotate, d.verify} {
		if err := step(); err != nil {
			return nil, fmt.Errorf("cannot prepare %s: %w", exposure.Quote(d.cluster.Name), err)
		}
	}
	return d.manifest, nil
}

// addFiles mounts the cluster's Secret and points Dask at it. It uses variables,
// because the --tls flags make Dask refuse the plain listener.
func (d *draft) addFiles() error {
	l, container, err := d.launch()
	if err != nil {
		return err
	}
	secret := ServerSecret(d.cluster)
	if l.tlsSecret(d.Pod.Volumes) == secret {
		return nil
	}
	// With the keys listed, the pod waits until cert-manager has written them all.
	source := &corev1.SecretVolumeSource{SecretName: secret}
	var edits []edit
	var variables []corev1.EnvVar
	for _, file := range tlsFiles() {
		source.Items = append(source.Items, corev1.KeyToPath{Key: file.key, Path: file.key})
		switch want := tlsDirectory + "/" + file.key; l.tlsPath(file) {
		case want:
		case "":
			variables = append(variables, corev1.EnvVar{Name: file.variable, Value: want})
		default:
			return fmt.Errorf("the scheduler has TLS files of its own, and remote clients need the cluster's; remove %s or %s", file.flag, file.variable)
		}
	}
	edits = append(edits, extend(container+"/env", l.container.Env, variables...)...)

	volume := corev1.Volume{Name: tlsVolume, VolumeSource: corev1.VolumeSource{Secret: source}}
	if i := slices.IndexFunc(d.Pod.Volumes, func(v corev1.Volume) bool { return v.Name == tlsVolume }); i >= 0 {
		// The manifest was prepared under another name.
		edits = append(edits, edit{"replace", fmt.Sprintf("%s/spec/volumes/%d", d.root, i), volume})
	} else {
		edits = append(edits, extend(d.root+"/spec/volumes", d.Pod.Volumes, volume)...)
	}

	mounts := l.container.VolumeMounts
	if i := slices.IndexFunc(mounts, func(m corev1.VolumeMount) bool { return m.MountPath == tlsDirectory }); i < 0 {
		edits = append(edits, extend(container+"/volumeMounts", mounts, corev1.VolumeMount{Name: tlsVolume, MountPath: tlsDirectory, ReadOnly: true})...)
	} else if mounts[i].Name != tlsVolume {
		return fmt.Errorf("the volume %s is mounted at %s; mount it elsewhere", exposure.Quote(mounts[i].Name), tlsDirectory)
	}
	return d.apply(edits...)
}

func (d *draft) addPorts() error {
	l, container, err := d.launch()
	if err != nil {
		return err
	}
	traits := Inspect(d.Pod)
	listener := slices.IndexFunc(traits.Listeners, func(l Listener) bool { return traits.onlyTLS(l.Port) })
	if listener < 0 || d.verify() == nil {
		return nil
	}
	number := traits.Listeners[listener].Port

	// The operator's CRD takes a targetPort only as a name.
	var edits []edit
	target := tlsPortName
	if i := slices.IndexFunc(traits.PortNames, func(p NamedPort) bool { return p.Number == number }); i >= 0 {
		target = traits.PortNames[i].Name
	} else if slices.ContainsFunc(traits.PortNames, func(p NamedPort) bool { return p.Name == target }) {
		return fmt.Errorf("the container port %s is not the TLS listener's; rename it", target)
	} else if i := slices.IndexFunc(l.container.Ports, func(p corev1.ContainerPort) bool { return p.ContainerPort == number }); i >= 0 {
		edits = []edit{{"add", fmt.Sprintf("%s/ports/%d/name", container, i), target}}
	} else {
		edits = extend(container+"/ports", l.container.Ports, corev1.ContainerPort{Name: target, ContainerPort: number, Protocol: corev1.ProtocolTCP})
	}
	if err := d.apply(edits...); err != nil || d.verify() == nil {
		return err
	}

	for _, port := range d.Service.Ports {
		if port.Name == "" {
			return fmt.Errorf("the Service's port %d has no name, which it needs beside another; name it", port.Port)
		}
		if port.Name == tlsPortName || port.Port == number {
			return fmt.Errorf("the Service's port %s is in the way of %s on %d; change or remove it", exposure.Quote(port.Name), tlsPortName, number)
		}
	}
	return d.apply(extend(d.root+"/service/ports", d.Service.Ports,
		corev1.ServicePort{Name: tlsPortName, Port: number, Protocol: corev1.ProtocolTCP, TargetPort: intstr.FromString(target)})...)
}

// annotate writes at the top level, from where a DaskJob's annotations reach its cluster.
func (d *draft) annotate() error {
	const annotations = "/metadata/annotations"
	var edits []edit
	if !d.annotated {
		edits = append(edits, edit{"add", annotations, struct{}{}})
	}
	for _, key := range []string{"ingress.dask.org/enabled", "ingress.dask.org/scheduler"} {
		edits = append(edits, edit{"add", annotations + "/" + strings.ReplaceAll(key, "/", "~1"), "true"})
	}
	return d.apply(edits...)
}

// verify asks what the controller will ask.
func (d *draft) verify() error {
	ports := make([]exposure.Port, 0, len(d.Service.Ports))
	for _, port := range d.Service.Ports {
		exposed := exposure.Port{Name: port.Name, Number: port.Port}
		if port.TargetPort != (intstr.IntOrString{}) {
			exposed.Target = port.TargetPort.String()
		}
		if port.Protocol == "" || port.Protocol == corev1.ProtocolTCP {
			ports = append(ports, exposed)
		}
	}
	if _, err := Inspect(d.Pod).RemotePort(d.cluster, ports); err != nil {
		advice, _, _ := strings.Cut(err.Error(), " ("+prepareAdvice)
		return errors.New(advice)
	}
	return nil
}
