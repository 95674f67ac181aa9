// Loaded in the head of every page, so that the first paint already has the right colours.
{
  const chosen = document.cookie.match(/(?:^|; )topolens_theme=(light|dark)/)?.[1];
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  document.documentElement.dataset.bsTheme = chosen ?? system;
}
