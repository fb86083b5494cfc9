"""Have the pieces brought, tidied and photographed."""
