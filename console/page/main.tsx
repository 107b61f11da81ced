import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { createRoot } from 'react-dom/client';
import { Redirect, Route, Switch } from 'wouter';
import { ActionsProvider } from './actions/provider.js';
import { ClusterPage } from './cluster/page.js';
import { FleetPage } from './fleet/page.js';
import { IncidentsPage } from './incidents/list.js';
import { IncidentPage } from './incidents/page.js';

// The server is on this machine, so it can be asked while the browser thinks itself offline. The next poll is the retry.
const client = new QueryClient({
  defaultOptions: {
    queries: { networkMode: 'always', retry: false, gcTime: 10_000 },
    mutations: { networkMode: 'always' },
  },
});

createRoot(document.getElementById('root') as HTMLElement).render(
  <QueryClientProvider client={client}>
    <ActionsProvider>
      <Switch>
        <Route path="/" component={FleetPage} />
        <Route path="/clusters/:name">{({ name }) => <ClusterPage key={name} name={name} />}</Route>
        <Route path="/incidents" component={IncidentsPage} />
        <Route path="/incidents/:id">{({ id }) => <IncidentPage key={id} id={id} />}</Route>
        <Redirect to="/" replace />
      </Switch>
    </ActionsProvider>
  </QueryClientProvider>,
);
