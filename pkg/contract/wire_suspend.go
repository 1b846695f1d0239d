package contract

// RendererMaySuspend asks the process that launched a renderer whether Ctrl+Z may stop
// them both. It is refused, with the reason, while turns run there or others depend on it.
const RendererMaySuspend Method[None, OK] = "renderer.maySuspend"
