# parsnip and mlr3 keep registries of models. Each is filled at once if its host
# is loaded, and by a hook whenever the host loads later.
host_hooks <- function() list(parsnip = register_parsnip, mlr3 = register_mlr3)

.onLoad <- function(libname, pkgname) {
  hooks <- host_hooks()
  for (host in names(hooks)) {
    if (isNamespaceLoaded(host)) hooks[[host]]()
    setHook(packageEvent(host, "onLoad"), hooks[[host]])
  }
}

# parsnip cannot forget an engine. Using ours loads nbayes again.
.onUnload <- function(libpath) {
  hooks <- host_hooks()
  for (host in names(hooks)) {
    event <- packageEvent(host, "onLoad")
    is_foreign <- function(hook) !identical(hook, hooks[[host]])
    setHook(event, Filter(is_foreign, getHook(event)), "replace")
  }
  if (isNamespaceLoaded("mlr3")) unregister_mlr3()
  library.dynam.unload("nbayes", libpath)
}
