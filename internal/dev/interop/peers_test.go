//go:build interop && unix

package interop

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// node is the release of Node that the peers run on. Several need 22 or later.
const node = "nodejs=22"

// installed returns a folder of the cache, which install fills unless an earlier run has.
// BERTH_INTEROP_CACHE moves the cache.
func installed(t *testing.T, name string, install func(dir string) *exec.Cmd) string {
	t.Helper()
	cache := os.Getenv("BERTH_INTEROP_CACHE")
	if cache == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			t.Fatal(err)
		}
		cache = filepath.Join(user, "berth-interop")
	}
	dir := filepath.Join(cache, strings.NewReplacer("/", "-", "=", "-").Replace(name))
	done := filepath.Join(dir, ".installed")
	if _, err := os.Stat(done); err == nil {
		return dir
	}
	if err := os.RemoveAll(dir); err != nil { // an install that was cut short
		t.Fatal(err)
	}
	cmd := install(dir)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	if err := os.WriteFile(done, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	return dir
}

// conda installs a package from conda-forge, and returns the folder of its programs.
func conda(t *testing.T, spec string) string {
	t.Helper()
	return filepath.Join(installed(t, spec, func(dir string) *exec.Cmd {
		return exec.Command("micromamba", "create", "--yes", "--quiet", "--prefix", dir, "--override-channels", "--channel", "conda-forge", spec)
	}), "bin")
}

// npm installs NAME@VERSION, and returns the path of one of its programs.
func npm(t *testing.T, spec, program string) string {
	t.Helper()
	bin := conda(t, node)
	return filepath.Join(installed(t, spec, func(dir string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, "npm"), "install", "--prefix", dir, "--no-audit", "--no-fund", spec)
		// A package's install script may run its program, so only npm itself gets the user's settings.
		settings, scratch := cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), filepath.Join(os.Getenv("HOME"), ".npmrc")), t.TempDir()
		cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "XDG_") })
		cmd.Env = append(cmd.Env, "PATH="+bin+":"+os.Getenv("PATH"), "HOME="+scratch, "NPM_CONFIG_USERCONFIG="+settings)
		return cmd
	}), "node_modules", ".bin", program)
}

// scratchEnv returns the whole environment of a peer: an empty HOME, and a PATH that has Node.
func scratchEnv(t *testing.T) (env []string, home string) {
	t.Helper()
	home = t.TempDir()
	return []string{"HOME=" + home, "TMPDIR=" + t.TempDir(), "PATH=" + conda(t, node) + ":" + os.Getenv("PATH")}, home
}
