package harness

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// adminName is the user that envtest makes.
const adminName = "admin"

// Identity is someone who can talk to a cluster.
type Identity struct {
	// Name is the user name that the API server sees.
	Name string
	// Kubeconfig is the path of a file.
	Kubeconfig string
	// Config has no rate limit.
	Config *rest.Config
}

// User returns a user with a client certificate. Unless it is in system:masters, it has only what RBAC grants it.
func (c *Cluster) User(name string, groups ...string) (Identity, error) {
	// envtest's certificate authority is not safe for concurrent use.
	c.mu.Lock()
	defer c.mu.Unlock()
	user, err := c.env.AddUser(envtest.User{Name: name, Groups: groups}, &rest.Config{})
	if err != nil {
		return Identity{}, err
	}
	return c.identity(name, user.Config())
}

// ServiceAccount returns the identity of an existing ServiceAccount. Its kubeconfig selects the account's namespace.
func (c *Cluster) ServiceAccount(ctx context.Context, namespace, name string) (Identity, error) {
	request := &authenticationv1.TokenRequest{
		Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64((24 * time.Hour).Seconds()))},
	}
	request, err := c.Clientset.CoreV1().ServiceAccounts(namespace).CreateToken(ctx, name, request, metav1.CreateOptions{})
	if err != nil {
		return Identity{}, fmt.Errorf("requesting a token for %s/%s: %w", namespace, name, err)
	}
	config := rest.AnonymousClientConfig(c.Admin.Config)
	config.BearerToken = request.Status.Token
	return c.identityIn(namespace, "system:serviceaccount:"+namespace+":"+name, config)
}

func (c *Cluster) identity(name string, config *rest.Config) (Identity, error) {
	return c.identityIn(metav1.NamespaceDefault, name, config)
}

func (c *Cluster) identityIn(namespace, name string, config *rest.Config) (Identity, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	config.WarningHandler = rest.NoWarnings{}

	const entry = "harness"
	content, err := clientcmd.Write(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{entry: {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{
			entry: {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken},
		},
		Contexts:       map[string]*clientcmdapi.Context{entry: {Cluster: entry, AuthInfo: entry, Namespace: namespace}},
		CurrentContext: entry,
	})
	if err != nil {
		return Identity{}, err
	}
	file, err := c.WriteFile("kubeconfig", string(content))
	return Identity{Name: name, Kubeconfig: file, Config: config}, err
}
