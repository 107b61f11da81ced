import { type ReactNode, useLayoutEffect, useState } from 'react';

const themes = { 'light dark': 'Auto theme', light: 'Light', dark: 'Dark' };

export function ThemeChoice(): ReactNode {
  const [theme, setTheme] = useState(() => localStorage.getItem('theme') ?? 'light dark');
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme;
    localStorage.setItem('theme', theme);
  }, [theme]);
  return (
    <select className="quiet" aria-label="Theme" value={theme} onChange={({ target }) => setTheme(target.value)}>
      {Object.entries(themes).map(([value, name]) => (
        <option key={value} value={value}>
          {name}
        </option>
      ))}
    </select>
  );
}
