// Mounts the report's two charts.

function animateReport(root) {
  const playerElement = root.querySelector("[data-player]");
  const player = new Player(playerElement, JSON.parse(playerElement.dataset.player));
  const forecastElement = root.querySelector("[data-outlook]");
  if (forecastElement) new Outlook(forecastElement, JSON.parse(forecastElement.dataset.outlook));
  // Print the last frame, whose scores are the report's.
  addEventListener("beforeprint", () => {
    if (player.whole) return;
    player.jump(player.lastBeat);
    player.camera = player.goal;
    player.draw();
  });
}
